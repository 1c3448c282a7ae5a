install_site() {
	quietly node install.mjs
	quietly node ../node_modules/vitepress/bin/vitepress.js build
}
