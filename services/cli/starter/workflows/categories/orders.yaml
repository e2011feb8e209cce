# yaml-language-server: $schema=../../../../../schemas/category.json
# What users see of `category: orders` in their settings and on the unsubscribe page.
label: Order updates
description: Where your orders are.
