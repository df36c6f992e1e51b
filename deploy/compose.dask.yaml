# Gives the miner a Dask cluster to search on. Dask runs any code that it is sent, so its ports
# are not published.
#   docker compose -f deploy/compose.yaml -f deploy/compose.dask.yaml up --build
services:
  miner:
    environment:
      STREAMMINER_CLUSTER: tcp://dask-scheduler:8786

  dask-scheduler:
    <<: &dask
      image: streamminer:0.1.0
      init: true
      read_only: true
      tmpfs: [/tmp]
      cap_drop: [ALL]
      security_opt: ["no-new-privileges:true"]
      restart: unless-stopped
    command: dask scheduler --host 0.0.0.0 --port 8786 --no-dashboard --dashboard-address 127.0.0.1:0

  dask-worker:
    <<: *dask
    # Each worker holds the whole window, and Dask's default is only one core's share of the memory.
    command: >-
      dask worker tcp://dask-scheduler:8786 --nthreads 1 --memory-limit 0.4
      --no-dashboard --dashboard-address 127.0.0.1:0
    deploy:
      replicas: 2
    depends_on: [dask-scheduler]
