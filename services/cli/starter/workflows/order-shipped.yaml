# yaml-language-server: $schema=../../../../schemas/workflow.json
# belfry send order.shipped --to you@example.com --data '{"orderId":"A-1001","carrier":"DHL"}'
on: order.shipped
category: orders
steps:
  - channel: email
    layout: main
    subject: 'Order {{ data.orderId }} has shipped'
    html: |
      <p>Hi {{ user.name | default: 'there' }},</p>
      <p>Order {{ data.orderId }} is on its way with {{ data.carrier }}.</p>
  # Only a recipient with a user id has an inbox.
  - channel: inbox
    title: 'Order {{ data.orderId }} has shipped'
