<?php
// WP_HTTP_BLOCK_EXTERNAL still lets WordPress call its own address, and send mail.
add_filter('pre_http_request', fn() => new WP_Error('blocked', 'This site makes no requests.'));
add_filter('pre_wp_mail', '__return_false');
add_filter('pre_option_show_avatars', '__return_zero');

// WordPress writes rel=canonical on posts and pages alone. One category gets it too, as from an SEO plugin.
add_action('wp_head', function () {
    if (is_category('news')) {
        printf('<link rel="canonical" href="%s">', esc_url(get_category_link(get_queried_object())));
    }
});

// Posts that tie, such as those without comments, would come in another order on each visit, and look like a changed page.
add_filter('posts_orderby', function ($order) {
    global $wpdb;
    return $order ? "$order, $wpdb->posts.ID" : $order;
});
