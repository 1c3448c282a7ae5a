# Functions that start and stop servers, for real-sites and each site's setup.sh. Logs go to $dir.
servers=()

fail() {
	echo "$*" >&2
	exit 2
}

# quietly shows a command's output only if it fails.
quietly() {
	"$@" >"$dir/step.log" 2>&1 || { cat "$dir/step.log" >&2; fail "failed: $*"; }
}

# start runs a server until stop_servers.
start() {
	"$@" >>"$dir/servers.log" 2>&1 &
	servers+=($!)
}

stop_servers() {
	kill "${servers[@]}" 2>/dev/null || true
	wait
	servers=()
}

# wait_for repeats a command until it succeeds, for up to a minute.
wait_for() {
	for _ in {1..300}; do
		"$@" >/dev/null 2>&1 && return
		sleep 0.2
	done
	cat "$dir/servers.log" >&2
	fail "timed out: $*"
}

# choose_port sets ORIGIN_PORT to a free port, which site.mjs reads.
choose_port() {
	ORIGIN_PORT=$(node -e 'const s = net.createServer().listen(0, "127.0.0.1", () => { console.log(String(s.address().port)); s.close(); })')
	export ORIGIN_PORT
}

# wait_for_origin waits until the server at ORIGIN_PORT answers.
wait_for_origin() {
	wait_for curl --noproxy '*' "http://127.0.0.1:$ORIGIN_PORT/"
}

# start_php runs PHP on php.sock in the current folder, without the functions that reach other hosts.
start_php() {
	local fpm
	fpm=$(compgen -c php-fpm | head -1) || fail "install php-fpm"
	cat >fpm.conf <<-END
		[global]
		error_log = $dir/servers.log
		[www]
		listen = $PWD/php.sock
		pm = static
		pm.max_children = 4
		php_admin_value[session.save_path] = $PWD
		php_admin_value[disable_functions] = fsockopen,stream_socket_client,curl_exec,curl_multi_exec
		php_admin_flag[allow_url_fopen] = off
	END
	start "$fpm" --nodaemonize --allow-to-run-as-root --fpm-config "$PWD/fpm.conf"
	wait_for test -S php.sock
}
