install_site() {
	[[ -d /usr/share/dokuwiki ]] || fail "install dokuwiki"
	quietly cp -RL /usr/share/dokuwiki wiki
	# Debian's preload.php reads the settings from /etc. Without it they are in conf, as in DokuWiki's own archive.
	rm wiki/inc/preload.php
	mkdir -p wiki/conf wiki/data/{attic,cache,index,locks,log,media,media_attic,media_meta,meta,pages,tmp}
	cp /etc/dokuwiki/{dokuwiki,license,mediameta,plugins,plugins.required}.php wiki/conf
	cp /etc/dokuwiki/{acronyms,entities,interwiki,mime,scheme,smileys,wordblock}.conf local.php wiki/conf
	printf '%s\n' '* @ALL 1' '* @user 8' >wiki/conf/acl.auth.php
	echo "editor:$(php -r 'echo password_hash("editor", PASSWORD_BCRYPT);'):Editor:editor@example.com:user" >wiki/conf/users.auth.php
	quietly php install.php
}

start_site() {
	start_php
}
