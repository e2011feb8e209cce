# yaml-language-server: $schema=../../../schemas/config.json
# Belfry reads this file when it starts in this folder. Keep credentials in .env and refer to them as ${NAME}.

# For recipients who have none of their own.
defaultLocale: en
defaultTimezone: UTC

retention:
  history: 30d

# One provider for a channel needs only variables in .env. List several here, in failover order.
# channels:
#   email:
#     providers:
#       - name: main
#         type: smtp
#         url: ${SMTP_URL}
#         from: Shop <no-reply@example.com>
#         rateLimit: { limit: 100, per: 1s }
