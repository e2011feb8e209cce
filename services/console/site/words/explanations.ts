import type { DeliveryReason } from '#libs/pipeline/deliveries/reasons';
import type { RoutingOutcome } from '#libs/pipeline/events/view-schemas';
import { t } from './language.js';

const REASONS: Record<string, string | undefined> = {
  no_address: t('The recipient has no address or device for this channel.', '收件人在该渠道没有地址或设备。'),
  opted_out: t('The user has turned this off.', '用户已关闭此类通知。'),
  suppressed: t('The address is on the suppression list.', '该地址在屏蔽名单中。'),
  condition_false: t('A condition of the workflow did not hold.', '未满足工作流的条件。'),
  condition_error: t('A condition of the workflow could not be evaluated.', '工作流的条件无法求值。'),
  expired: t('The event expired before this could be sent.', '事件在发送前已过期。'),
  cancelled: t('It was cancelled.', '已被取消。'),
  discarded: t('An operator discarded the dead letter.', '死信已被运维人员丢弃。'),
  throttled: t(
    'The user had reached the limit on messages of the workflow or its category.',
    '该用户已达到工作流或类别的频率上限。',
  ),
  throttle_pending: t(
    "It waits to see whether other messages use up the category's limit.",
    '正在等待其他消息的发送结果，以判断是否已达到类别的频率上限。',
  ),
  local_time: t("It is held until its time in the recipient's zone.", '将在收件人当地的指定时间发送。'),
  time_passed: t("Its time had already passed in the recipient's zone.", '收件人当地已过指定时间。'),
  window: t("It is held until the step's window opens.", '将在该步骤的发送时段开始后发送。'),
  already_read: t('The user had already read it in the inbox.', '用户已在站内信中读过。'),
  already_opened: t('The mail had already been opened.', '邮件已被打开。'),
  already_clicked: t('A link in the mail had already been clicked.', '邮件中的链接已被点击。'),
  acknowledged: t('The event had been acknowledged.', '该事件已被确认。'),
  no_recipient: t('The event names nobody for this step.', '事件没有为此步骤指定收件人。'),
  superseded: t(
    'A later repeat, or a later firing of the same reminder, took its place.',
    '已被之后的重复发送或同一提醒之后的触发取代。',
  ),
  delay_passed: t("The time that the step's delay names had passed.", '步骤延迟所指定的时间已过。'),
  fetch_waiting: t('It is waiting for its turn to fetch from an endpoint.', '正在排队等待从端点获取数据。'),
  fetch_failed: t("The step's fetch failed, and will be tried again.", '步骤获取数据失败，稍后将重试。'),
  delay: t("It is waiting for the step's delay.", '正在等待步骤的延迟时间。'),
  digest: t('It is waiting for its digest to close.', '正在等待摘要汇总。'),
  digested: t('It was included in a digest.', '已并入摘要。'),
  carrier_cancelled: t(
    'The dead letter that carried its digest was cancelled, so this one carries it now.',
    '承载其摘要的死信已被取消，现由本条承载。',
  ),
  quiet_hours: t("It is held until the user's quiet hours end.", '将在用户的免打扰时段结束后发送。'),
  paused: t('Its workflow or event is paused.', '其工作流或事件已暂停。'),
  step_removed: t('The mended workflow no longer has this step.', '修改后的工作流已没有此步骤。'),
  tenant_rate: t("It is waiting for its tenant's rate.", '正在等待租户的限速。'),
  tenant_quota: t('Its tenant has used its daily quota.', '租户的每日配额已用完。'),
  rate_limited: t("It is waiting for the provider's rate limit.", '正在等待服务商的限流。'),
  temporary_failure: t('The provider refused it for now.', '服务商暂时拒绝。'),
  uncertain: t('The provider gave no answer, so it may have been sent.', '服务商没有应答，消息可能已发出。'),
  provider_unavailable: t(
    'The provider cannot be reached. No attempt is spent.',
    '无法连接服务商，不消耗重试次数。',
  ),
  provider_throttled: t(
    'The provider asked us to slow down. No attempt is spent.',
    '服务商要求降低速率，不消耗重试次数。',
  ),
  provider_misconfigured: t(
    'The provider refuses our credentials or settings.',
    '服务商拒绝了我们的凭据或配置。',
  ),
  provider_refusing: t(
    'The provider refused several recipients in a row in the same way, so the message is kept. No attempt is spent.',
    '服务商以相同原因连续拒绝了多位收件人，消息已保留，不消耗重试次数。',
  ),
  checking_refusal: t(
    'The provider refused it. It is about to fail, unless others are refused in the same way.',
    '服务商已拒绝。除非其他消息也以相同原因被拒，否则即将失败。',
  ),
  checking_address: t(
    'The provider called the address dead. It is about to fail, unless many others are called dead too.',
    '服务商表示该地址无效。除非大量其他地址也被判为无效，否则即将失败。',
  ),
  rejected: t('The provider refused it for good.', '服务商永久拒绝。'),
  invalid_address: t('The provider says that the address does not exist.', '服务商表示该地址不存在。'),
  unsubscribed: t('The recipient has opted out with the provider.', '收件人已在服务商处退订。'),
  undelivered: t('The provider took it and could not deliver it.', '服务商已接收，但未能送达。'),
  account_fault: t(
    'The provider took it, and then refused it because of our account or sender. Resend it once that is mended.',
    '服务商已接收，但随后因我方账号或发送方的问题而拒绝。问题解决后可重新发送。',
  ),
  hard_bounce: t('The mail bounced for good.', '邮件被永久退回。'),
  soft_bounce: t('The mail bounced, perhaps only for now.', '邮件被暂时退回。'),
  complaint: t('The recipient reported it as spam.', '收件人将其举报为垃圾邮件。'),
  manual: t('It was added by an operator.', '由运维人员添加。'),
  retries_exhausted: t('Every allowed attempt failed.', '所有允许的尝试均已失败。'),
  max_age: t('It could not be sent in the time allowed.', '未能在允许的时间内发出。'),
  template_error: t('Its template could not be rendered.', '模板渲染失败。'),
  no_provider: t('No provider is configured for it.', '没有配置可用的服务商。'),
  endpoint_disabled: t('The endpoint said that it is gone.', '端点表示自己已下线。'),
  unreadable_secrets: t('A stored secret cannot be decrypted.', '已存储的密文无法解密。'),
  internal_error: t('Belfry failed each time that it worked on this.', 'Belfry 每次处理它时都出错。'),
} satisfies Record<DeliveryReason | 'manual', string>;

export const explainReason = (reason: string) => REASONS[reason] ?? reason;

const ROUTINGS: Record<string, string | undefined> = {
  routed: t('took the event.', '已处理该事件。'),
  no_workflow: t('No workflow handles this type of event.', '没有工作流处理此类事件。'),
  condition_false: t('passed it over, as its condition did not hold.', '因条件不满足而跳过。'),
  no_recipients: t('found nobody to send to.', '没有找到收件人。'),
  cancelled: t('was cancelled before it was routed.', '在路由前已被取消。'),
  cancel_on: t(
    'stops what is unsent for earlier events about this subject.',
    '停止同一对象此前事件中尚未发送的消息。',
  ),
  error: t('could not use the event.', '无法处理该事件。'),
} satisfies Record<RoutingOutcome, string>;

export const explainRouting = (outcome: string) => ROUTINGS[outcome] ?? outcome;
