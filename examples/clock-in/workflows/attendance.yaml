description: Tells each member on WeCom when it is time to clock in or out.
on: attendance.*
category: attendance
priority: high
steps:
  - channel: wecom
    body: >-
      {% assign time = reminder.occursAt | date: '%H:%M', 'Asia/Shanghai' -%}
      {{ user.name | default: '你好' }}，{% if reminder.lead %}{{ time }} {{ data.shift }}，请准备打卡。{% else %}现在 {{ time }}，请打{{ data.shift }}卡。{% endif %}
    # A reminder to clock in is of no use hours later.
    retry: { maxAge: 30m }
