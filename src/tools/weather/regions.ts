/** Lower case, without accents or punctuation, so that "São Paulo" equals "sao paulo" and "D.C." equals "dc". */
export function fold(text: string): string {
  return text
    .normalize("NFKD")
    .replace(/[\p{M}.'’]/gu, "")
    .replace(/[^\p{L}\p{N}]+/gu, " ")
    .trim()
    .toLowerCase();
}

function table(entries: string): Map<string, string[]> {
  return new Map(
    entries.split(";").map((entry) => {
      const [name = "", others = ""] = entry.split("=");
      return [fold(name), others.split(",").map(fold)];
    }),
  );
}

/** Postal abbreviations of the United States, Canada and Australia, by a region's folded name. */
export const REGION_ALIASES = table(`
  Alabama=AL; Alaska=AK; Arizona=AZ; Arkansas=AR; California=CA; Colorado=CO; Connecticut=CT; Delaware=DE;
  District of Columbia=DC; Washington DC=DC; Florida=FL; Georgia=GA; Hawaii=HI; Idaho=ID; Illinois=IL; Indiana=IN;
  Iowa=IA; Kansas=KS; Kentucky=KY; Louisiana=LA; Maine=ME; Maryland=MD; Massachusetts=MA; Michigan=MI; Minnesota=MN;
  Mississippi=MS; Missouri=MO; Montana=MT; Nebraska=NE; Nevada=NV; New Hampshire=NH; New Jersey=NJ; New Mexico=NM;
  New York=NY; North Carolina=NC; North Dakota=ND; Ohio=OH; Oklahoma=OK; Oregon=OR; Pennsylvania=PA; Rhode Island=RI;
  South Carolina=SC; South Dakota=SD; Tennessee=TN; Texas=TX; Utah=UT; Vermont=VT; Virginia=VA; Washington=WA;
  West Virginia=WV; Wisconsin=WI; Wyoming=WY;
  Alberta=AB; British Columbia=BC; Manitoba=MB; New Brunswick=NB; Newfoundland and Labrador=NL; Nova Scotia=NS;
  Northwest Territories=NT; Nunavut=NU; Ontario=ON; Prince Edward Island=PE,PEI; Quebec=QC; Saskatchewan=SK; Yukon=YT;
  Australian Capital Territory=ACT; New South Wales=NSW; Northern Territory=NT; Queensland=QLD; South Australia=SA;
  Tasmania=TAS; Victoria=VIC; Western Australia=WA`);

/** What people call a country besides its English name, by its folded ISO code. */
export const COUNTRY_ALIASES = table(`
  US=USA,America,United States of America,Estados Unidos,EEUU; GB=UK,Britain,Great Britain,Reino Unido; AE=UAE;
  NL=Holland,Netherlands,Nederland; KR=Korea; CZ=Czech Republic,Czechia; TR=Turkey,Türkiye; DE=Deutschland;
  CD=DRC,Congo; CI=Ivory Coast,Côte d'Ivoire; MM=Burma; CH=Schweiz,Suisse; AT=Österreich; IT=Italia`);
