# yaml-language-server: $schema=../../../../../schemas/layout.json
# The frame round every email step that has `layout: main`.
html: |
  <!doctype html>
  <html>
    <body style="max-width:560px;margin:0 auto;padding:24px;font:16px/1.5 sans-serif">
      {{ content }}
      {% if unsubscribeUrl %}<p><a href="{{ unsubscribeUrl }}">Unsubscribe</a></p>{% endif %}
    </body>
  </html>
