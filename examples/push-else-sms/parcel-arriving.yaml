# A push to each of the person's devices; an SMS if they have none, or every push is refused.
on: parcel.arriving
category: orders
priority: high
steps:
  - channel: push
    title: Your parcel is nearly there
    body: 'It arrives in about {{ data.minutes }} minutes.'
  - channel: sms
    fallbackFor: push
    body: 'Your parcel arrives in about {{ data.minutes }} minutes.'
