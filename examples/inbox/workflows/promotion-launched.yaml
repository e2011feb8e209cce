on: promotion.launched
category: promotions
priority: low
steps:
  - channel: inbox
    title: '{{ subject.title }}'
    body: '{{ data.excerpt }}'
