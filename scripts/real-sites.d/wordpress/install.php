<?php
// Installs the site in the current folder, with its posts and its editor.
define('WP_INSTALLING', true);
$_SERVER['HTTP_HOST'] = 'blog.localhost';
require 'wp-load.php';
require ABSPATH . 'wp-admin/includes/upgrade.php';

wp_install('Blog', 'admin', 'admin@example.com', true, '', wp_generate_password());
$editor = wp_insert_user(['user_login' => 'editor', 'user_pass' => 'editor', 'role' => 'editor']);
$news = wp_insert_term('News', 'category')['term_id'];
$events = wp_insert_term('Events', 'category')['term_id'];

$posts = [
    ['ID' => 101, 'post_title' => 'Post'],
    ['ID' => 102, 'post_title' => 'Привет мир'],
    ['ID' => 103, 'post_title' => '日本語'],
    ['ID' => 104, 'post_title' => 'Staff only', 'post_status' => 'private'],
    ['ID' => 105, 'post_title' => 'Unfinished', 'post_status' => 'draft'],
    ['ID' => 106, 'post_title' => 'About', 'post_type' => 'page'],
];
// The other awkward titles are a month older, so that the posts above stay on the first page.
$titles = array_diff(json_decode(file_get_contents('../../titles.json')), array_column($posts, 'post_title'));
foreach ($titles as $i => $title) {
    $posts[] = ['ID' => 110 + $i, 'post_title' => $title];
}
foreach ($posts as $i => $post) {
    // Posts with the same date are listed in no fixed order.
    $date = sprintf('2024-%s-10 12:%02d:00', $post['ID'] < 110 ? '05' : '04', $i);
    wp_insert_post(['ID' => 0, 'import_id' => $post['ID']] + $post + [
        'post_content' => "<p>The text of {$post['post_title']}.</p>",
        'post_status' => 'publish',
        'post_date' => $date,
        'post_date_gmt' => $date,
        'post_author' => $editor,
        'post_category' => [$news, $events],
    ]);
}
wp_insert_comment(['comment_post_ID' => 101, 'comment_author' => 'Reader', 'comment_content' => 'A comment.']);

// The rewrite rules are made again at the first request.
update_option('permalink_structure', '/%year%/%monthnum%/%postname%/');
delete_option('rewrite_rules');
