if ! gitea=$(command -v gitea); then
	gitea=$cache/conda-gitea/bin/gitea
	[[ -x $gitea ]] || quietly micromamba create --yes --prefix "$cache/conda-gitea" --override-channels --channel conda-forge gitea=1.25.5
fi

# Gitea does not run as root, so under root it runs as nobody.
run_gitea=(env HOME="$PWD" "$gitea" --work-path "$PWD" --config "$PWD/running.ini")
((EUID)) || run_gitea=(setpriv --reuid=nobody --regid=nogroup --clear-groups env USER=nobody "${run_gitea[@]}")

start_site() {
	choose_port
	sed "s/ORIGIN_PORT/$ORIGIN_PORT/" app.ini >running.ini
	((EUID)) || chown -R nobody .
	start "${run_gitea[@]}" web
	wait_for_origin
}

install_site() {
	start_site
	quietly "${run_gitea[@]}" admin user create --username editor --password editor-password \
		--email editor@example.com --must-change-password=false
	quietly node install.mjs
}
