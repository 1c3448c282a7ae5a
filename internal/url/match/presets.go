package match

import (
	"strings"
	"sync"
)

// presets are the built-in parameter lists. A name belongs in one only if no
// site is likely to give it another meaning, which rules out "ref", "si" and "sid".
// The tracking names draw on mpchadwick/tracking-query-params-registry.
var presets = map[string][]string{
	"tracking": strings.Fields(`
		utm_* mtm_* gclid gclsrc dclid gbraid wbraid gad_source gad_campaignid srsltid _ga _gl
		fbclid igshid msclkid twclid ttclid yclid ndclid ScCid li_fat_id irclickid epik vmcid
		mc_cid mc_eid mkt_tok _kx _ke dm_i _hsenc _hsmi __hstc __hssc __hsfp
		hsa_acc hsa_ad hsa_cam hsa_grp hsa_kw hsa_mt hsa_net hsa_src hsa_tgt hsa_ver
		pk_campaign pk_kwd pk_keyword piwik_campaign piwik_kwd piwik_keyword
		matomo_campaign matomo_cid matomo_content matomo_group matomo_keyword matomo_medium matomo_placement matomo_source
		_bta_c _bta_tid _branch_match_id ef_id s_kwcid mkwid pcrid gdffi gdfms gdftrk
		trk_contact trk_module trk_msg trk_sid mkcid mkevt mkrid
		ysclid _openstat wickedid hsCtaTracking oly_anon_id oly_enc_id vero_id vero_conv
		tw_adid tw_campaign tw_content tw_source tw_term`),
	"session": strings.Fields(`PHPSESSID jsessionid ASPSESSIONID* ASP.NET_SessionId CFID CFTOKEN osCsid zenid`),
}

// campaignNames are the members of the prefixes above that analytics tools define.
var campaignNames = strings.Fields(`
	utm_source utm_medium utm_campaign utm_term utm_content utm_id
	utm_source_platform utm_creative_format utm_marketing_tactic
	mtm_campaign mtm_cid mtm_content mtm_group mtm_keyword mtm_medium mtm_placement mtm_source`)

// Tracking returns the names of preset:tracking. They are shared, since it is the longest list and most sites have it.
var Tracking = sync.OnceValue(func() *Names {
	names, _ := newNames([]string{"preset:tracking"}) // the presets are valid
	return &names
})

// HasOtherThanTracking reports whether a query has a parameter that may change a page.
// That is what it means, throughout the module, for a request to have a query.
func HasOtherThanTracking(query string) bool {
	for pair := range strings.SplitSeq(query, "&") {
		if pair != "" && !Tracking().Has(Name(pair)) {
			return true
		}
	}
	return false
}
