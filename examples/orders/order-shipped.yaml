# Mail and an inbox item, each in the buyer's language, with the date in their time zone.
on: order.shipped
category: orders
recipients: data.buyerId
steps:
  - channel: email
    layout: default
    subject: 'Order {{ subject.id }} has shipped'
    html: |
      <p>Hi {{ user.name | default: 'there' }},</p>
      <p>{{ data.carrier }} expects to deliver on {{ data.arrivesAt | date: '%A, %B %-d' }}.</p>
      <p><a href="{{ subject.url }}">Track your order</a></p>
    locales:
      zh:
        subject: '订单 {{ subject.id }} 已发货'
        html: |
          <p>{{ user.name | default: '顾客' }}，您好：</p>
          <p>{{ data.carrier }} 预计于 {{ data.arrivesAt | date: '%-m月%-d日' }}送达。</p>
          <p><a href="{{ subject.url }}">查看物流</a></p>
  - channel: inbox
    title: 'Order {{ subject.id }} has shipped'
    locales:
      zh: { title: '订单 {{ subject.id }} 已发货' }
