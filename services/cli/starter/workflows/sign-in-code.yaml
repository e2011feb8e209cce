# yaml-language-server: $schema=../../../../schemas/workflow.json
# belfry send sign-in.requested --to +14155550123 --secrets '{"code":"493817"}'
on: sign-in.requested
category: account
priority: high
# It passes opt-outs and quiet hours.
critical: true
steps:
  - channel: sms
    body: 'Your sign-in code is {{ secrets.code }}.'
  - channel: email
    fallbackFor: sms
    subject: Your sign-in code
    text: 'Your sign-in code is {{ secrets.code }}.'
