<?xml version="1.0" encoding="UTF-8"?>
<urlset xmlns="http://www.sitemaps.org/schemas/sitemap/0.9">
<url><loc>http://localhost:8080/app/</loc></url>
<url><loc>http://localhost:8080/docs/guide/</loc></url>
<url><loc>http://localhost:8080/docs/</loc></url>
<url><loc>http://localhost:8080/</loc></url>
</urlset>
