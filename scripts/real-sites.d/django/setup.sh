# Debian's Django is installed for Debian's Python, which may not be the first on PATH.
django=(env PYTHONPATH=. DJANGO_SETTINGS_MODULE=library.settings /usr/bin/python3 -m django)

install_site() {
	quietly "${django[@]}" makemigrations library
	quietly "${django[@]}" migrate
	quietly "${django[@]}" shell --command 'import install'
}

start_site() {
	choose_port
	start "${django[@]}" runserver --noreload --insecure "127.0.0.1:$ORIGIN_PORT"
	wait_for_origin
}
