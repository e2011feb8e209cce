apiVersion: v2
name: belfry
description: Self-hosted notifications and reminders on BullMQ, Redis and PostgreSQL
type: application
version: 0.2.0
# A pod pauses before it stops with the `sleep` action, which is on by default from this release.
kubeVersion: '>=1.30.0-0'
