version: 1
topic: orders
key: 007
key_format: long
headers:
  - source=web
  - attempt={seq}
partition: 2
time: -15m
random_keys: 40
value_format: avro:../schemas/order.avsc
layout: compact
value: |-
  {
    "id": {seq}
  }
