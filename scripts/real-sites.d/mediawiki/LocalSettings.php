<?php
$wgSitename = 'Wiki';
$wgServer = 'http://wiki.localhost';
$wgScriptPath = '';
$wgArticlePath = '/wiki/$1';
$wgEnableCanonicalServerLink = true;
$wgSecretKey = str_repeat('0', 64);
wfLoadSkin('Vector');

$wgDBtype = 'sqlite';
$wgDBname = 'wiki';
$wgSQLiteDataDir = __DIR__ . '/data';
$wgCacheDirectory = __DIR__ . '/cache';
$wgUploadDirectory = __DIR__ . '/images';
$wgLocalisationCacheConf['store'] = 'array';
$wgInvalidateCacheOnLocalSettingsChange = false;
$wgJobRunRate = 0;

// SQLite has one writer at a time. With caches in the main database, a page fails when two are requested at once.
$wgObjectCaches[CACHE_DB] = [
    'class' => SqlBagOStuff::class,
    'server' => ['type' => 'sqlite', 'dbname' => 'wikicache', 'dbDirectory' => $wgSQLiteDataDir, 'trxMode' => 'IMMEDIATE', 'flags' => 0],
];
$wgObjectCaches['db-replicated'] = $wgObjectCaches[CACHE_DB];
$wgResourceLoaderUseObjectCacheForDeps = true;

// Nothing leaves the machine.
$wgEnableEmail = false;
$wgPingback = false;
$wgUseInstantCommons = false;
