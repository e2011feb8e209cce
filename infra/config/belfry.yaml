# Every container reads this file, and sees this folder as /etc/belfry.
# Keep credentials in .env and refer to them as ${NAME}.
retention:
  history: 30d
# channels:
#   email:
#     sandbox: true
