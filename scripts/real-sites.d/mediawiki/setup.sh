maintenance=/usr/share/mediawiki/maintenance

install_site() {
	[[ -d $maintenance ]] || fail "install mediawiki"
	# The settings that the installer writes are not used.
	mkdir installer sitemap
	quietly env MW_CONFIG_FILE="$PWD/installer/LocalSettings.php" php $maintenance/install.php --confpath installer \
		--dbtype sqlite --dbpath "$PWD/data" --dbname wiki --server http://wiki.localhost --pass editor-password Wiki Editor
	local -x MW_CONFIG_FILE=$PWD/LocalSettings.php
	quietly php install.php
	quietly php $maintenance/runJobs.php
	quietly php $maintenance/generateSitemap.php --fspath sitemap --urlpath /sitemap/ --identifier wiki --skip-redirects
}

start_site() {
	start_php
}
