/** Real places, with rounded coordinates and populations. A star marks a capital of a country or region. */
const TABLE = `
Jakarta*|Jakarta|ID|-6.215|106.845|Asia/Jakarta|8540000
Berlin*|State of Berlin|DE|52.524|13.411|Europe/Berlin|3430000
Munich*|Bavaria|DE|48.137|11.575|Europe/Berlin|1260000|München
Lisbon*|Lisbon District|PT|38.717|-9.133|Europe/Lisbon|518000|Lisboa
Leeds|England|GB|53.796|-1.548|Europe/London|455000
London*|England|GB|51.509|-0.126|Europe/London|8960000|Londres
London|Ontario|CA|42.983|-81.233|America/Toronto|422000
London|California|US|36.476|-119.443|America/Los_Angeles|1900
Edinburgh*|Scotland|GB|55.952|-3.196|Europe/London|465000
Dublin*|Leinster|IE|53.333|-6.249|Europe/Dublin|1020000
Paris*|Île-de-France|FR|48.853|2.349|Europe/Paris|2140000
Paris|Texas|US|33.661|-95.556|America/Chicago|25000
Madrid*|Madrid|ES|40.417|-3.703|Europe/Madrid|3260000
Barcelona*|Catalonia|ES|41.389|2.159|Europe/Madrid|1620000
Rome*|Lazio|IT|41.892|12.511|Europe/Rome|2320000|Roma
Amsterdam*|North Holland|NL|52.374|4.89|Europe/Amsterdam|742000
Zürich*|Zurich|CH|47.367|8.55|Europe/Zurich|342000
Oslo*|Oslo|NO|59.913|10.746|Europe/Oslo|580000
Tromsø*|Troms|NO|69.649|18.955|Europe/Oslo|39000|Tromso
Reykjavik*|Capital Region|IS|64.135|-21.895|Atlantic/Reykjavik|119000
Istanbul*|Istanbul|TR|41.014|28.95|Europe/Istanbul|14800000
Cairo*|Cairo|EG|30.063|31.25|Africa/Cairo|9600000
Lagos|Lagos|NG|6.454|3.395|Africa/Lagos|9000000
Nairobi*|Nairobi County|KE|-1.283|36.817|Africa/Nairobi|2750000
Cape Town*|Western Cape|ZA|-33.926|18.423|Africa/Johannesburg|3430000
Dubai*|Dubai|AE|25.077|55.309|Asia/Dubai|3480000
Mumbai*|Maharashtra|IN|19.073|72.883|Asia/Kolkata|12690000
Delhi*|Delhi|IN|28.652|77.231|Asia/Kolkata|10930000
Kathmandu*|Bagmati Province|NP|27.702|85.321|Asia/Kathmandu|1440000
Bangkok*|Bangkok|TH|13.754|100.501|Asia/Bangkok|5100000
Singapore*||SG|1.29|103.85|Asia/Singapore|3550000
Beijing*|Beijing|CN|39.907|116.397|Asia/Shanghai|18960000|北京
Seoul*|Seoul|KR|37.566|126.978|Asia/Seoul|10350000
Tokyo*|Tokyo|JP|35.69|139.692|Asia/Tokyo|8340000|東京
Sydney*|New South Wales|AU|-33.868|151.207|Australia/Sydney|4630000
Auckland*|Auckland|NZ|-36.849|174.763|Pacific/Auckland|418000
Honolulu*|Hawaii|US|21.307|-157.858|Pacific/Honolulu|372000
Anchorage|Alaska|US|61.218|-149.9|America/Anchorage|299000
Portland|Oregon|US|45.523|-122.676|America/Los_Angeles|653000
Portland|Maine|US|43.657|-70.259|America/New_York|67000
San Francisco|California|US|37.775|-122.419|America/Los_Angeles|865000
Los Angeles|California|US|34.052|-118.244|America/Los_Angeles|3970000
Richmond|California|US|37.936|-122.348|America/Los_Angeles|110000
Richmond|British Columbia|CA|49.17|-123.137|America/Vancouver|182000
Albuquerque|New Mexico|US|35.084|-106.651|America/Denver|559000
Chicago|Illinois|US|41.85|-87.65|America/Chicago|2720000
Detroit|Michigan|US|42.331|-83.046|America/Detroit|677000
New York|New York|US|40.714|-74.006|America/New_York|8800000|New York City
Toronto*|Ontario|CA|43.7|-79.416|America/Toronto|2600000
Mexico City*|Mexico City|MX|19.428|-99.128|America/Mexico_City|12290000|Ciudad de México
São Paulo*|São Paulo|BR|-23.548|-46.636|America/Sao_Paulo|10020000
Buenos Aires*|Buenos Aires F.D.|AR|-34.613|-58.377|America/Argentina/Buenos_Aires|13080000`;

const countries = new Intl.DisplayNames("en", { type: "region" });

export const TOWNS = TABLE.trim()
  .split("\n")
  .map((line, index) => {
    const [name = "", admin1, code = "", latitude, longitude, timezone = "", population, alias] = line.split("|");
    return {
      id: index + 1,
      name: name.replace("*", ""),
      latitude: Number(latitude),
      longitude: Number(longitude),
      feature_code: name.endsWith("*") ? "PPLA" : "PPL",
      country_code: code,
      timezone,
      population: Number(population),
      country: countries.of(code),
      // The real service leaves empty fields out.
      admin1: admin1 || undefined,
      alias,
    };
  })
  .sort((a, b) => b.population - a.population);

export type Town = (typeof TOWNS)[number];

const plain = (text: string) => text.normalize("NFD").replace(/\p{M}/gu, "").toLowerCase();

/** As strict as the real search has been: a region after the name finds nothing, with or without a comma. */
export function searchTowns(query: string) {
  const wanted = plain(query.trim());
  const fits = (name = "") => (wanted.length > 2 ? plain(name).startsWith(wanted) : plain(name) === wanted);
  return wanted.length < 2 ? [] : TOWNS.filter((town) => fits(town.name) || fits(town.alias));
}

/** The largest town of that name, or the one in the region of "Portland, Maine". */
export function townNamed(place: string) {
  const [name = "", region] = place.split(/, ?/);
  return searchTowns(name).find((town) => !region || [town.admin1, town.country, town.country_code].includes(region));
}

export function townNear(latitude: number, longitude: number, degrees: number) {
  const distance = (town: Town) => Math.hypot(town.latitude - latitude, town.longitude - longitude);
  return TOWNS.filter((town) => distance(town) <= degrees).sort((a, b) => distance(a) - distance(b))[0];
}
