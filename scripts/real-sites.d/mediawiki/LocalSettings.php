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

// Nothing leaves the machine.
$wgEnableEmail = false;
$wgPingback = false;
$wgUseInstantCommons = false;
