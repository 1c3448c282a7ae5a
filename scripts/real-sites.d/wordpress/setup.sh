database=(--no-defaults --user="$(id -un)" --datadir="$PWD/database" --innodb-log-file-size=8M)

start_database() {
	start mariadbd "${database[@]}" --skip-networking --socket="$PWD/mariadb.sock" --pid-file="$PWD/mariadb.pid"
	wait_for mariadb --no-defaults --socket="$PWD/mariadb.sock" --user=root --execute='create database if not exists wordpress'
}

install_site() {
	quietly mariadb-install-db "${database[@]}" --auth-root-authentication-method=normal --skip-test-db
	start_database
	# Debian links some of WordPress's files to other packages.
	quietly cp -RL /usr/share/wordpress blog
	cp wp-config.php blog
	install -D plugin.php blog/wp-content/mu-plugins/plugin.php
	quietly env -C blog php ../install.php
}

start_site() {
	start_database
	start_php
}
