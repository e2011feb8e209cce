export type Language = 'en' | 'zh-CN';

const STORED_AS = 'belfry.language';

export const language: Language = (localStorage.getItem(STORED_AS) ?? navigator.language).startsWith('zh')
  ? 'zh-CN'
  : 'en';
document.documentElement.lang = language;

/** Both wordings stand side by side, so that neither can be forgotten. */
export const t = (english: string, chinese: string) => (language === 'en' ? english : chinese);

/** Nothing is lost by the reload, since filters live in the URL. */
export function switchLanguage(): void {
  localStorage.setItem(STORED_AS, language === 'en' ? 'zh-CN' : 'en');
  location.reload();
}
