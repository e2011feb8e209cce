// The plain names of fields and of their values. A field that is not listed is shown under its own name.
import { language, t } from '../../words/language.js';
import { DAYS } from '../../words/schedules.js';
import type { Schema } from '../document/schema.js';
import type { Path } from '../document/values.js';

const DURATION = t('Such as 30s, 10m, 2h or 7d.', '例如 30s、10m、2h 或 7d。');
const CONDITION = t('A condition, such as data.total > 100.', '条件，例如 data.total > 100。');
const PATH = t('Where the event names them, such as data.buyerId.', '事件中的位置，例如 data.buyerId。');
const TIME = t('Such as 09:00.', '例如 09:00。');

/** By a field's name, or by its holder's and its own where one name has several meanings. */
const FIELDS = new Map<string, [label: string, hint?: string]>(
  Object.entries<[string, string?]>({
    on: [
      t('Starts on the event', '触发事件'),
      t(
        'A type such as order.shipped, or order.* for several.',
        '事件类型，例如 order.shipped；order.* 可匹配多种。',
      ),
    ],
    category: [t('Category', '类别'), t('People opt out by category.', '用户按类别退订。')],
    description: [t('Description', '说明')],
    cancelOn: [
      t('Cancelled by the event', '取消事件'),
      t(
        'A later event about the same subject stops what is unsent.',
        '同一主体的后续事件会取消尚未发送的消息。',
      ),
    ],
    priority: [t('Priority', '优先级')],
    critical: [
      t('Critical', '关键通知'),
      t('Passes opt-outs and quiet hours.', '不受退订和免打扰时段限制。'),
    ],
    recipients: [t('Recipients, if the event lists none', '默认收件人'), PATH],
    when: [t('Only if', '仅当'), CONDITION],
    throttle: [t('Limit for each person', '每人频率限制')],
    limit: [t('At most', '最多条数')],
    per: [t('In any span of', '时间范围'), DURATION],
    key: [t('Grouped by', '分组依据')],
    id: [t('Id', 'ID')],
    subject: [t('Subject', '主题')],
    markdown: [
      t('Message in Markdown', 'Markdown 正文'),
      t('**bold**, [a link](https://…), and - for a list.', '**加粗**、[链接](https://…)，用 - 开始列表。'),
    ],
    html: ['HTML'],
    text: [t('Plain text', '纯文本')],
    title: [t('Title', '标题')],
    body: [t('Message', '正文')],
    url: [t('Link', '链接')],
    layout: [t('Layout', '布局'), t('The frame round the message.', '包在正文外面的框架。')],
    inlineCss: [t('Move styles into the HTML', '内联样式')],
    from: [t('From', '发件人')],
    replyTo: [t('Reply to', '回复地址')],
    cc: [t('Copy to', '抄送')],
    bcc: [t('Blind copy to', '密送')],
    headers: [t('Headers', '头部字段')],
    track: [t('Count', '统计')],
    data: [t('Data', '数据')],
    ttl: [t('Expires after', '有效期'), DURATION],
    collapseId: [t('Replaces earlier ones with this id', '替换相同 ID 的旧通知')],
    sound: [t('Sound', '提示音')],
    apps: [t('Only these apps', '仅限这些应用')],
    app: [t('App', '应用')],
    template: [t('Approved template', '已审核的模板')],
    signName: [t('Signature', '签名')],
    params: [t("The template's values", '模板参数')],
    format: [t('Format', '格式')],
    robot: [
      t('Group robot', '群机器人'),
      t('Leave it empty to write to each person.', '留空则发给每位收件人。'),
    ],
    destination: [
      t('Group chat', '群聊'),
      t('Leave it empty to write to each person.', '留空则发给每位收件人。'),
    ],
    mentions: [t('Mentions', '提及')],
    miniProgram: [t('Mini program', '小程序')],
    page: [t('Page', '页面')],
    via: [t('Addresses to try', '依次尝试的地址')],
    button: [t('Button', '按钮')],
    actions: [t('Buttons', '按钮')],
    label: [t('Label', '文字')],
    acknowledge: [t('Acknowledges the event', '确认该事件')],
    emit: [t('Publishes an event', '发布事件')],
    type: [t('Type', '类型')],
    native: [t("A product's own payload", '各产品的原生消息')],
    endpoint: [t('Endpoint', '端点')],
    once: [t('Once for the event', '每个事件只发一次')],
    aggregate: [t('Join the unread item', '合并到未读消息')],
    locales: [t('Translations', '翻译')],
    variants: [t('Wordings to compare', '对比文案')],
    weight: [t('Weight', '权重')],
    delay: [t('Wait', '延迟'), DURATION],
    'delay.until': [
      t('Until the time in', '等到此时间'),
      t('Such as data.startsAt.', '例如 data.startsAt。'),
    ],
    before: [t('Earlier by', '提前'), DURATION],
    after: [t('Later by', '推后'), DURATION],
    ifPassed: [t('If that has passed', '若时间已过')],
    fetch: [t('Fetch fresh data first', '发送前获取数据')],
    as: [t('Name of the answer', '结果的变量名')],
    timeout: [t('Timeout', '超时'), DURATION],
    sendIf: [t('Only if, at the moment of sending', '发送时仍须满足'), CONDITION],
    to: [t('Recipients of this step', '此步骤的收件人'), PATH],
    repeat: [t('Repeat', '重复')],
    every: [t('Every', '间隔')],
    times: [t('Messages in all', '总次数')],
    unless: [t('Skip if already', '若已满足则跳过')],
    digest: [t('Collect into a digest', '合并为摘要')],
    'digest.window': [t('Collect for', '收集时长'), DURATION],
    maxEvents: [t('Events shown', '最多显示的事件数')],
    schedule: [t('Schedule', '时间表')],
    window: [t('Only in these hours', '发送时段')],
    'window.from': [t('From', '开始'), TIME],
    'window.to': [t('Until', '结束'), TIME],
    time: [t('Time', '时间'), TIME],
    interval: [t('Interval', '每隔几个周期')],
    dayOfMonth: [t('Day of the month', '每月几号')],
    start: [t('First day', '开始日期')],
    until: [t('Last day', '结束日期')],
    except: [t('Except on', '排除日期')],
    onDayOff: [t('On a day off', '遇休息日')],
    weekdays: [t('Weekdays', '星期')],
    calendar: [t('Calendar', '日历')],
    timezone: [t('Time zone', '时区')],
    fallbackFor: [
      t('Only if this step fails', '作为此步骤的备用'),
      t("The other step's id, or its channel.", '另一步骤的 ID 或渠道名。'),
    ],
    fallbackOn: [t('Failures that count', '触发备用的原因')],
    retry: [t('Retries', '重试')],
    attempts: [t('Attempts', '尝试次数')],
    backoff: [t('First wait', '首次等待'), DURATION],
    factor: [t('Each wait grows by', '等待倍数')],
    maxAge: [t('Give up after', '最长保留'), DURATION],
    onUncertain: [t('If it may have been sent', '不确定是否已发出时')],
  }),
);

const VALUES = new Map(
  Object.entries({
    true: t('Yes', '是'),
    false: t('No', '否'),
    high: t('High', '高'),
    normal: t('Normal', '普通'),
    low: t('Low', '低'),
    read: t('Read', '已读'),
    acknowledged: t('Acknowledged', '已确认'),
    opened: t('Opened', '已打开'),
    clicked: t('Clicked', '已点击'),
    opens: t('Opens', '打开'),
    clicks: t('Clicks', '点击'),
    send: t('Send', '发送'),
    skip: t('Skip', '跳过'),
    resend: t('Send again', '重新发送'),
    hold: t('Hold', '暂缓'),
    ...DAYS,
  }),
);

const wordsFor = (path: Path) => FIELDS.get(path.slice(-2).join('.')) ?? FIELDS.get(String(path.at(-1)));

export const labelOf = (path: Path) => wordsFor(path)?.[0] ?? String(path.at(-1));
export const valueLabel = (value: unknown) => VALUES.get(String(value)) ?? String(value);

/** The schema's descriptions are in English only. */
export const hintOf = (path: Path, { description }: Schema) =>
  wordsFor(path)?.[1] ?? (language === 'en' ? description?.replaceAll('`', '') : undefined);

/** Whether a field's text usually has several lines. */
export const isLong = (name: unknown) => ['body', 'markdown', 'html', 'text'].includes(String(name));

export function languageName(tag: string): string {
  try {
    return new Intl.DisplayNames(language, { type: 'language' }).of(tag.replaceAll('_', '-')) ?? tag;
  } catch {
    return tag;
  }
}
