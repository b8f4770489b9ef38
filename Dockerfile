# The image of compose.yaml. The base needs Python 3.11 or later, with pip.
ARG BASE=python:3.11-slim

FROM $BASE AS lock
RUN pip install --no-cache-dir uv
WORKDIR /source
COPY pyproject.toml uv.lock ./
RUN uv export --frozen --no-dev --no-emit-project --extra ray --output-file requirements.txt --quiet

FROM lock AS wheel
COPY . .
RUN pip wheel --no-cache-dir --no-deps --wheel-dir /wheel .

FROM $BASE
COPY --from=lock /source/requirements.txt /tmp/
RUN pip install --no-cache-dir --no-deps --requirement /tmp/requirements.txt
COPY --from=wheel /wheel /tmp/wheel
RUN pip install --no-cache-dir --no-deps /tmp/wheel/*.whl \
    && rm -r /tmp/wheel /tmp/requirements.txt \
    && useradd --create-home --uid 1000 atoll \
    && install --directory --owner atoll /runs /state
COPY compose/search.py /opt/search.py
USER atoll
ENV PYTHONUNBUFFERED=1 RAY_USAGE_STATS_ENABLED=0
