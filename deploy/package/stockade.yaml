## Stockade's settings, for the systemd units. Other commands read it with --config.
## Each line shows a default. Remove its # to change it, and restart the units.
##
## Everyone can read this file. Put secrets in broker.env, scheduler.env, worker.env or serve.env
## beside it, with mode 0600, as lines such as STOCKADE_REDIS_PASSWORD=...
