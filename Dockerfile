FROM python:3.11-slim

COPY . /source
RUN pip install --no-cache-dir /source && rm -r /source \
    && useradd --create-home heartwood \
    && install -d -o heartwood -m 700 /data

USER heartwood
WORKDIR /home/heartwood
# The image carries the models, so that a server needs no way out.
RUN heartwood download_model

ENV HEARTWOOD_DATA_DIR=/data
VOLUME /data
EXPOSE 8000
CMD ["heartwood", "serve", "--host", "0.0.0.0"]
