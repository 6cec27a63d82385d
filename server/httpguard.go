package server

import (
	"crypto/sha256"
	"crypto/subtle"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strings"
)

// guard stands before every HTTP request, since whoever gets past it has a shell.
func (c HTTPConfig) guard(next http.Handler) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		switch {
		case !c.knowsHost(r):
			http.Error(w, "this server does not answer to that Host; the operator can add it with --http-allow-host",
				http.StatusForbidden)
		case isCrossOrigin(r):
			http.Error(w, "requests from another origin are refused", http.StatusForbidden)
		case !c.hasToken(r):
			w.Header().Set("WWW-Authenticate", `Bearer realm="panewire"`)
			http.Error(w, "send the server's token in the header Authorization: Bearer TOKEN", http.StatusUnauthorized)
		default:
			next.ServeHTTP(w, r)
		}
	}
}

// knowsHost refuses a name that someone else's DNS could have pointed here.
func (c HTTPConfig) knowsHost(r *http.Request) bool {
	name := (&url.URL{Host: r.Host}).Hostname()
	if address, err := netip.ParseAddr(name); err == nil {
		dialled, _ := r.Context().Value(http.LocalAddrContextKey).(*net.TCPAddr)
		if address.IsLoopback() || dialled != nil && dialled.AddrPort().Addr().Unmap() == address.Unmap() {
			return true
		}
	}
	if c.Certificate != nil && c.Certificate.Leaf != nil && c.Certificate.Leaf.VerifyHostname(name) == nil {
		return true
	}
	return strings.EqualFold(name, "localhost") ||
		slices.ContainsFunc(c.AllowedHosts, func(allowed string) bool { return strings.EqualFold(allowed, name) })
}

// isCrossOrigin covers every method. net/http's CrossOriginProtection lets GET pass, which here opens a stream.
func isCrossOrigin(r *http.Request) bool {
	return slices.ContainsFunc(r.Header.Values("Origin"), func(origin string) bool {
		parsed, err := url.Parse(origin)
		return err != nil || !strings.EqualFold(parsed.Host, r.Host)
	})
}

func (c HTTPConfig) hasToken(r *http.Request) bool {
	scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	// hashes hide the length too
	got, wanted := sha256.Sum256([]byte(strings.TrimSpace(token))), sha256.Sum256([]byte(c.Token))
	return strings.EqualFold(scheme, "Bearer") && subtle.ConstantTimeCompare(got[:], wanted[:]) == 1
}
