package accesslog

import "strings"

// field is a thing that a log may say about a request.
type field uint8

const (
	ignored field = iota

	timestamp // a whole time, or the time of day beside a date
	date
	startTime // wins over timestamp, which may be when the line was written

	requestLine // "GET /a HTTP/1.1"
	method
	// The target, from the most faithful form to the least.
	rawTarget   // as the client sent it, or a whole URL
	loosePath   // that some servers decode, and some give with its query
	decodedPath // that is sure to be decoded
	query

	scheme
	tls // "on", or anything else that only a TLS connection has
	port
	// The host, from the most faithful form to the least.
	viewerHost // CloudFront's name for the Host header
	hostHeader
	hostName
	serverName

	status
	bodyBytes
	totalBytes
	referrer
	userAgent
	location
	contentType

	edgeLocation // marks CloudFront, which escapes every field
	frontend     // HAProxy's, which ends in "~" for TLS
	logger       // Caddy's
	peerAddress
	clientAddress
	wrappedLine // a whole line of another log

	fieldCount
)

// fieldNames holds what nginx's variables, W3C columns and JSON keys call each
// field, as [plainName] writes them. The name of a nested key starts with its parent's.
var fieldNames = map[field]string{
	timestamp: "time timelocal timeiso8601 timestamp ts msec datetime eventtime",
	date:      "date datelocal",
	startTime: "edgestarttimestamp startutc starttime",

	requestLine: "request requestline",
	method:      "method requestmethod httpmethod csmethod clientrequestmethod httprequestmethod httprequestrequestmethod verb",
	rawTarget:   "requesturi clientrequesturi requestpath url requesturl httpurl csuri urloriginal httprequestrequesturl originalurl",
	loosePath:   "uri path csuristem clientrequestpath urlpath httppath",
	decodedPath: "documenturi",
	query:       "args query querystring requestquery csuriquery urlquery",

	scheme:     "scheme requestscheme clientrequestscheme csprotocol urlscheme",
	tls:        "https sslprotocol requesttls",
	port:       "serverport sport",
	viewerHost: "xhostheader",
	hostHeader: "httphost requesthost clientrequesthost cshost urldomain authority",
	hostName:   "host vhost domain",
	serverName: "servername",

	status:      "status statuscode httpstatus responsestatus responsecode scstatus cstatus edgeresponsestatus downstreamstatus httprequeststatus httpresponsestatuscode",
	bodyBytes:   "bodybytessent size length responsesize edgeresponsebodybytes downstreamcontentsize sccontentlen httpresponsebodybytes",
	totalBytes:  "bytessent bytes scbytes edgeresponsebytes httprequestresponsesize",
	referrer:    "httpreferer httpreferrer referer referrer csreferer csreferrer requestreferer clientrequestreferer httprequestreferer httprequestreferrer",
	userAgent:   "httpuseragent useragent agent ua csuseragent requestuseragent clientrequestuseragent httprequestuseragent useragentoriginal",
	location:    "senthttplocation respheaderslocation downstreamlocation sclocation",
	contentType: "senthttpcontenttype respheaderscontenttype downstreamcontenttype sccontenttype edgeresponsecontenttype",

	edgeLocation:  "xedgelocation",
	frontend:      "haproxyfrontend",
	logger:        "logger",
	peerAddress:   "requestremoteip",
	clientAddress: "requestclientip",
	wrappedLine:   "log message",
}

var fieldsByName = func() map[string]field {
	byName := map[string]field{}
	for f, names := range fieldNames {
		for name := range strings.FieldsSeq(names) {
			byName[name] = f
		}
	}
	return byName
}()

// plainName keeps a name's letters and digits, in lower case, so that
// "user_agent", "userAgent" and "User-Agent" are one.
func plainName(name string) string {
	return strings.Map(func(r rune) rune {
		if 'a' <= r && r <= 'z' || '0' <= r && r <= '9' {
			return r
		}
		return -1
	}, strings.ToLower(name))
}
