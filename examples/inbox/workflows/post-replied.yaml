on: post.replied
category: replies
priority: high
steps:
  - channel: inbox
    title: '{{ actor.name }} replied to your post'
    body: '{{ data.excerpt | truncate: 140 }}'
  - channel: push
    title: '{{ actor.name }} replied to your post'
    body: '{{ data.excerpt | truncate: 140 }}'
    url: '{{ subject.url }}'
