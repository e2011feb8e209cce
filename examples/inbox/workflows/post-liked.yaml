on: post.liked
category: likes
priority: normal
steps:
  - channel: inbox
    title: '{{ actors | names }} liked your post'
    body: '{{ subject.title | truncate: 140 }}'
    aggregate: true
