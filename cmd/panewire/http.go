package main

import (
	"cmp"
	"context"
	"crypto/rand"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"os"
	"strconv"
	"strings"
	"time"

	"github.com/panewire/panewire/server"
)

type httpOptions struct {
	HTTP          string   `group:"HTTP" name:"http" placeholder:"ADDR" env:"PANEWIRE_HTTP" help:"Serve streamable HTTP at /mcp instead. A bare port binds loopback."`
	HTTPTokenFile string   `group:"HTTP" name:"http-token-file" placeholder:"FILE" env:"PANEWIRE_HTTP_TOKEN_FILE" help:"Read the bearer token from this file. Without it or PANEWIRE_HTTP_TOKEN, one is generated."`
	HTTPTLSCert   string   `group:"HTTP" name:"http-tls-cert" placeholder:"FILE" env:"PANEWIRE_HTTP_TLS_CERT" help:"Serve HTTPS with this PEM certificate chain."`
	HTTPTLSKey    string   `group:"HTTP" name:"http-tls-key" placeholder:"FILE" env:"PANEWIRE_HTTP_TLS_KEY" help:"The certificate's PEM private key."`
	HTTPInsecure  bool     `group:"HTTP" name:"http-insecure" env:"PANEWIRE_HTTP_INSECURE" help:"Allow an address beyond loopback without TLS. The token then travels in the clear."`
	HTTPAllowHost []string `group:"HTTP" name:"http-allow-host" placeholder:"NAME" env:"PANEWIRE_HTTP_ALLOW_HOST" help:"Also answer to this name in the Host header. May be repeated."`
	HTTPIdle      seconds  `group:"HTTP" name:"http-idle" default:"30m" env:"PANEWIRE_HTTP_IDLE" help:"Free a client's state after this long with no request or open stream."`
}

// takeHTTPToken removes the token from the environment, which a tmux that we start hands to every pane.
func takeHTTPToken() string {
	const name = "PANEWIRE_HTTP_TOKEN"
	token := os.Getenv(name)
	_ = os.Unsetenv(name)
	return strings.TrimSpace(token)
}

func (o *httpOptions) serveHTTP(ctx context.Context, mcp *server.Server, environmentToken string) error {
	address, config, err := o.resolve(environmentToken)
	if err != nil {
		return usageError{err}
	}
	listener, err := net.ListenTCP("tcp", address)
	if err != nil {
		return fmt.Errorf("--http: %w", err)
	}
	if config.Token == "" {
		config.Token = rand.Text()
		path, err := saveToken(config.Token)
		if err != nil {
			return errors.Join(fmt.Errorf("saving a generated token (set PANEWIRE_HTTP_TOKEN instead): %w", err),
				listener.Close())
		}
		defer func() { _ = os.Remove(path) }()
		fmt.Fprintln(os.Stderr, "panewire: the bearer token is in", path)
	}
	scheme := "http"
	if config.Certificate != nil {
		scheme = "https"
	}
	fmt.Fprintf(os.Stderr, "panewire: serving MCP at %s://%s%s\n", scheme, listener.Addr(), server.HTTPPath)
	return mcp.ServeStreamableHTTP(ctx, listener, config)
}

// resolve checks the flags before anything is bound.
func (o *httpOptions) resolve(environmentToken string) (*net.TCPAddr, server.HTTPConfig, error) {
	config := server.HTTPConfig{Token: environmentToken, AllowedHosts: o.HTTPAllowHost, Idle: time.Duration(o.HTTPIdle)}
	host, address, err := listenAddress(o.HTTP)
	if err != nil {
		return nil, config, fmt.Errorf("--http must be PORT or HOST:PORT: %w", err)
	}
	if !address.IP.IsUnspecified() {
		config.AllowedHosts = append(config.AllowedHosts, host)
	}
	switch {
	case o.HTTPIdle <= 0:
		return nil, config, errors.New("--http-idle must be more than 0")
	case (o.HTTPTLSCert == "") != (o.HTTPTLSKey == ""):
		return nil, config, errors.New("--http-tls-cert and --http-tls-key go together")
	case o.HTTPTLSCert != "":
		certificate, err := tls.LoadX509KeyPair(o.HTTPTLSCert, o.HTTPTLSKey)
		if err != nil {
			return nil, config, fmt.Errorf("--http-tls-cert and --http-tls-key: %w", err)
		}
		config.Certificate = &certificate
	case !address.IP.IsLoopback() && !o.HTTPInsecure:
		return nil, config, fmt.Errorf("--http %s reaches beyond this machine, "+
			"and whoever reads the token off the network has a shell: "+
			"pass --http-tls-cert and --http-tls-key, or --http-insecure if something else encrypts the link", o.HTTP)
	}
	if o.HTTPTokenFile != "" {
		if config.Token, err = readToken(o.HTTPTokenFile); err != nil {
			return nil, config, fmt.Errorf("--http-token-file: %w", err)
		}
	}
	return address, config, nil
}

// listenAddress takes a port with no host, with or without its colon, to mean loopback.
func listenAddress(text string) (host string, address *net.TCPAddr, err error) {
	if _, err := strconv.Atoi(text); err == nil {
		text = ":" + text
	}
	host, port, err := net.SplitHostPort(text)
	if err != nil {
		return "", nil, err
	}
	host = cmp.Or(host, "127.0.0.1")
	address, err = net.ResolveTCPAddr("tcp", net.JoinHostPort(host, port))
	return host, address, err
}

func readToken(path string) (string, error) {
	content, err := os.ReadFile(path)
	if err != nil {
		return "", err
	}
	token := strings.TrimSpace(strings.TrimPrefix(string(content), "\uFEFF"))
	if token == "" || strings.ContainsAny(token, "\r\n\x00") {
		return "", fmt.Errorf("%s must hold the token on one line, in UTF-8", path)
	}
	return token, nil
}

// saveToken writes the token to a new file that only this user can read.
func saveToken(token string) (path string, err error) {
	file, err := os.CreateTemp("", "panewire-token-")
	if err != nil {
		return "", err
	}
	_, err = file.WriteString(token + "\n")
	if err = errors.Join(err, file.Close()); err != nil {
		return "", errors.Join(err, os.Remove(file.Name()))
	}
	return file.Name(), nil
}
