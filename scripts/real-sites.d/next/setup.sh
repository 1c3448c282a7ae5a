export NEXT_TELEMETRY_DISABLED=1
next=../node_modules/next/dist/bin/next

install_site() {
	quietly node "$next" build
}

start_site() {
	choose_port
	start node "$next" start --hostname 127.0.0.1 --port "$ORIGIN_PORT"
	wait_for_origin
}
