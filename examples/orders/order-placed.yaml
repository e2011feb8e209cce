# A receipt. It is critical, so it passes opt-outs and quiet hours and has no unsubscribe link.
on: order.placed
category: orders
critical: true
steps:
  - channel: email
    layout: default
    replyTo: Shop support <help@example.com>
    subject: 'We have your order {{ subject.id }}'
    html: |
      <p>Thank you, {{ user.name | default: 'friend' }}.</p>
      <table width="100%">
        {% for item in data.items %}
        <tr><td>{{ item.quantity }} × {{ item.name }}</td><td align="right">{{ item.price }}</td></tr>
        {% endfor %}
        <tr><th align="left">Total</th><th align="right">{{ data.total }}</th></tr>
      </table>
