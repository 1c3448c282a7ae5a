<?php
// Writes the wiki's pages and its sitemap. DokuWiki makes plain names of the titles, so Yahoo! replaces Yahoo.
define('DOKU_INC', __DIR__ . '/wiki/');
define('NOSESSION', true);
require DOKU_INC . 'inc/init.php';

function write($title, $text)
{
    $id = cleanID($title);
    saveWikiText($id, "====== $title ======\n\n$text", 'Write the page');
    idx_addPage($id);
}

$titles = [...json_decode(file_get_contents(__DIR__ . '/../titles.json')), 'guide:start', 'guide:first steps'];
foreach ($titles as $title) {
    write($title, "The text of %%$title%%. See the [[:start]].");
}
write('start', implode("\n", array_map(fn($title) => "  * [[:$title]]", [...$titles, 'Unwritten'])));
dokuwiki\Sitemap\Mapper::generate() || exit(1);
