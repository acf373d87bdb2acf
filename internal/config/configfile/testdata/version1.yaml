# A file of version 1, with every key. It must always open: never edit it.
version: 1
default: staging # for everyday work
theme: light

clusters:
  # Careful!
  prod:
    color: "#ff0000"
    read_only: true
    brokers: [kafka-0.kafka:9093, kafka-1.kafka:9093]
    zookeeper: zk:2181/kafka
    listener: EXTERNAL
    registry: https://registry:8081
    log_dirs:
      - /var/lib/kafka
    rewrite:
      - kafka-0.kafka:9093=localhost:19093
    proxy: socks5://localhost:1080
    properties: ~/prod/client.properties
    settings:
      linger.ms: 007
      sasl.password: {env: KAFKA_PASSWORD}
      ssl.key.password:
        file: key.txt
      ssl.keystore.password:
        command: pass show kafka

  staging:
    brokers: staging:9092
  # retired:
  #   brokers: old:9092

# The end.
