package config

func (r *resolver) setConnect() error {
	r.ConnectStatusTopic = r.text(connectStatusName)
	url := r.take(connectName)
	if url.text == "" {
		return nil
	}
	r.Connect.URL, r.Connect.Timeout = url.text, r.Kafka.Timeout
	if _, err := r.Connect.Servers(); err != nil {
		return url.errorf("the %w", err)
	}
	err := r.setBasicLogin(&r.Connect, "Connect worker", url, r.take(connectUserName), value{})
	if err != nil {
		return err
	}
	r.Connect.TLS, err = r.tlsConfig("connect.")
	return err
}
