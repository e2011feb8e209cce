on: user.mentioned
category: mentions
priority: high
steps:
  - channel: inbox
    title: '{{ actor.name }} mentioned you'
    body: '{{ data.excerpt | truncate: 140 }}'
  - channel: push
    title: '{{ actor.name }} mentioned you'
    body: '{{ data.excerpt | truncate: 140 }}'
    url: '{{ subject.url }}'
