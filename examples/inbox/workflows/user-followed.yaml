on: user.followed
category: follows
priority: high
steps:
  # These events have no subject, so all new followers join one item.
  - channel: inbox
    title: '{{ actors | names }} followed you'
    aggregate: true
