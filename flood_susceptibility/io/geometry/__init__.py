"""Operations on geometries."""
