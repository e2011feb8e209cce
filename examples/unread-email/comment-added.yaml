# Inbox now; an email in 10 minutes, unless the item has been read by then.
on: comment.added
category: comments
steps:
  - channel: inbox
    title: '{{ actor.name }} commented on {{ subject.title }}'
    body: '{{ data.text }}'
  - channel: email
    delay: 10m
    unless: read
    subject: '{{ actor.name }} commented on {{ subject.title }}'
    text: '{{ data.text }}'
