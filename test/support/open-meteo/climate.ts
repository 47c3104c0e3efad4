/** Made-up but plausible weather, the same for the same place and time. */
export const HOUR = 3_600_000;
export const DAY = 24 * HOUR;

/** Metric values by Open-Meteo's hourly variable names. */
export type Values = Record<string, number | null>;

const tenth = (value: number) => Math.round(value * 10) / 10;
const RADIANS = Math.PI / 180;

/** A smooth wander between 0 and 1. */
function wander(seed: number, position: number) {
  const at = (step: number) => Math.abs(Math.sin(seed * 12.9898 + step * 78.233) * 43758.5453) % 1;
  const step = Math.floor(position);
  const share = (1 - Math.cos((position - step) * Math.PI)) / 2;
  return at(step) * (1 - share) + at(step + 1) * share;
}

/** 1 at the northern midsummer, -1 at midwinter. */
const season = (at: number, lagDays = 0) => Math.cos(((at / DAY - 171 - lagDays) / 365.2425) * 2 * Math.PI);

export function daylightHours(latitude: number, at: number) {
  const cosine = -Math.tan(latitude * RADIANS) * Math.tan(23.44 * season(at) * RADIANS);
  return (Math.acos(Math.max(-1, Math.min(1, cosine))) / Math.PI) * 24;
}

/** The hour that starts at `at`. */
export function weatherAt(latitude: number, longitude: number, at: number): Values {
  const seed = Math.round(latitude) * 3.7 + Math.round(longitude) * 1.3;
  const solarHour = (((at / HOUR + longitude / 15) % 24) + 24) % 24;
  const damp = wander(seed, at / (9 * HOUR)) * 0.65 + wander(seed + 1, at / (2.5 * DAY)) * 0.35;
  const temperature =
    28 -
    0.0062 * latitude ** 2 +
    0.17 * latitude * season(at, 25) +
    (4.5 - 3 * damp) * Math.cos(((solarHour - 15) / 12) * Math.PI) +
    (wander(seed + 2, at / (3 * DAY)) - 0.5) * (2 + Math.abs(latitude) / 7);
  const precipitation = tenth(Math.max(0, damp - 0.68) * 9);
  const snowing = precipitation > 0 && temperature < 0;
  const wind = 4 + 22 * wander(seed + 3, at / (14 * HOUR));
  const humidity = Math.round(48 + 50 * damp);
  const daylight = daylightHours(latitude, at);
  const isDay = Math.abs(solarHour - 12) < daylight / 2;
  const sun = Math.cos((latitude - 23.44 * season(at)) * RADIANS) ** 3 * Math.cos(((solarHour - 12) / 12) * Math.PI);
  const dryCode = Math.min(3, Math.floor(damp * 5.5));
  const pollen = latitude > 34 && longitude > -25 && longitude < 45 ? tenth(Math.max(0, season(at) * 40)) : null;
  const dust = 4 + 30 * wander(seed + 4, at / DAY);
  return {
    temperature_2m: tenth(temperature),
    apparent_temperature: tenth(temperature + (temperature > 24 ? humidity / 22 : -wind / 7)),
    relative_humidity_2m: humidity,
    dew_point_2m: tenth(temperature - (100 - humidity) / 5),
    precipitation,
    precipitation_probability: Math.round(Math.max(0, Math.min(100, (damp - 0.52) * 380))),
    snowfall: snowing ? tenth(precipitation * 0.7) : 0,
    weather_code: precipitation === 0 ? dryCode : (snowing ? 71 : 61) + (precipitation > 1.5 ? 2 : 0),
    cloud_cover: Math.round(Math.min(100, damp * 150)),
    wind_speed_10m: tenth(wind),
    wind_gusts_10m: tenth(wind * 1.7),
    wind_direction_10m: Math.round(360 * wander(seed + 5, at / DAY)),
    uv_index: isDay ? tenth(Math.max(0, 11 * sun * (1 - damp / 2))) : 0,
    is_day: Number(isDay),
    us_aqi: Math.round(dust * 3.2),
    european_aqi: Math.round(dust * 1.9),
    pm2_5: tenth(dust),
    pm10: tenth(dust * 1.5),
    ozone: Math.round(90 - 60 * damp),
    nitrogen_dioxide: tenth(dust * 0.8),
    grass_pollen: pollen,
    ...Object.fromEntries(OTHER_PLANTS.map((plant) => [plant, pollen === null ? null : 0])),
  };
}

export const OTHER_PLANTS = ["alder", "birch", "mugwort", "olive", "ragweed"].map((plant) => `${plant}_pollen`);
