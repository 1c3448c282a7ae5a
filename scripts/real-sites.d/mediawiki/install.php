<?php
// Writes the wiki's pages.
require '/usr/share/mediawiki/maintenance/Maintenance.php';

class WritePages extends Maintenance
{
    public function execute()
    {
        $titles = json_decode(file_get_contents(__DIR__ . '/../titles.json'));
        foreach ($titles as $title) {
            $this->write($title, "The text of $title. See the [[Main Page]]. [[Category:Topics]]");
        }
        $this->write('Apples', '#REDIRECT [[Apple]]');
        $this->write('Baduk', '#REDIRECT [[Go (game)]]');
        $this->write('Category:Topics', 'Every topic.');
        $this->write('Talk:Apple', 'A remark on [[Apple]].');
        // Editors link to redirect pages and to missing pages too.
        $links = array_map(fn($title) => "* [[:$title]]", [...$titles, 'Apples', 'Unwritten']);
        $this->write('Main Page', implode("\n", $links));
    }

    private function write($name, $text)
    {
        $title = Title::newFromText($name);
        $page = MediaWiki\MediaWikiServices::getInstance()->getWikiPageFactory()->newFromTitle($title);
        $page->doUserEditContent(ContentHandler::makeContent($text, $title), User::newFromName('Editor'), 'Write the page');
    }
}

$maintClass = WritePages::class;
require RUN_MAINTENANCE_IF_MAIN;
