package caddycli
