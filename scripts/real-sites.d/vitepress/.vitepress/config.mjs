export default {
  title: 'Docs',
  outDir: 'dist',
  cleanUrls: true,
  sitemap: { hostname: 'http://docs.localhost' },
  themeConfig: {
    nav: [
      { text: 'Guide', link: '/guide/' },
      { text: 'Topics', link: '/topics/' },
    ],
  },
};
