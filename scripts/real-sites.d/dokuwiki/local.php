<?php
$conf['title'] = 'Notes';
$conf['savedir'] = './data';
$conf['baseurl'] = 'http://doku.localhost';
$conf['basedir'] = '/';
$conf['userewrite'] = 1;
$conf['useslash'] = 1;
$conf['useacl'] = 1;
$conf['sitemap'] = 36500; // in days, so that the one of install.php stays

// Nothing leaves the machine.
$conf['updatecheck'] = 0;
$conf['dnslookups'] = 0;
