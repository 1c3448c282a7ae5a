start_site() {
	choose_port
	start node origin.mjs
	wait_for_origin
}
