FROM python:3.11-slim

ENV PYTHONUNBUFFERED=1 \
    PIP_NO_CACHE_DIR=1 \
    PIP_ROOT_USER_ACTION=ignore \
    VENDLER_DATA=/data \
    XDG_CACHE_HOME=/data/cache

# First, so that a change of code does not install them again.
COPY requirements.txt /src/
RUN pip install --requirement /src/requirements.txt

# "transformers" adds PyTorch, for fine-tuning, at the versions that are tested.
ARG EXTRAS=""
COPY requirements-transformers.txt /src/
RUN if [ -n "$EXTRAS" ]; then \
        pip install --constraint /src/requirements.txt --requirement "/src/requirements-$EXTRAS.txt"; \
    fi

# spaCy's pipelines, for studies that start from plain text.
ARG PARSERS=""
RUN for parser in $PARSERS; do python -m spacy download "$parser" || exit 1; done

COPY . /src/
RUN pip install "/src${EXTRAS:+[$EXTRAS]}"

# A new volume takes its owner from the folder that it covers.
RUN useradd --uid 1000 --create-home vendler \
    && install --directory --owner vendler --group vendler --mode 700 /data /backups
USER vendler
WORKDIR /home/vendler

EXPOSE 8000
CMD ["vendler", "serve", "--host", "0.0.0.0", "--port", "8000"]
